//go:build tools

// Package tools pins the gRPC clients that the tests drive. They share one module so that their
// common dependencies are compiled once.
package tools

import (
	_ "github.com/bojand/ghz/cmd/ghz"
	_ "github.com/fullstorydev/grpcurl/cmd/grpcurl"
)
