// Streams fixes to scoiid, sending again what a lost connection left unacknowledged, then queries.
//
//	./generate
//	go run . 127.0.0.1:7411 example
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/timestamppb"

	pb "example/scoii/v1"
)

var nineOClock = time.Date(2025, 3, 1, 9, 0, 0, 0, time.UTC)

// Ten trolleys report every second, from the shop and after ten minutes from outside it.
func makeBatch(site string, minute int) *pb.IngestRequest {
	batch := &pb.IngestRequest{Site: site, BatchId: uint64(minute)}
	y := 5.0
	if minute >= 10 {
		y = 15
	}
	for second := minute * 60; second < minute*60+60; second++ {
		for trolley := 0; trolley < 10; trolley++ {
			batch.Fixes = append(batch.Fixes, &pb.Fix{
				Object: fmt.Sprint("trolley-", trolley),
				Time:   timestamppb.New(nineOClock.Add(time.Duration(second) * time.Second)),
				Floor:  "1",
				XGiven: &pb.Fix_X{X: float64(trolley)},
				YGiven: &pb.Fix_Y{Y: y},
			})
		}
	}
	return batch
}

// Sends the batches on one stream. Returns how many were acknowledged, which happens in order.
func attempt(client pb.ScoiiServiceClient, batches []*pb.IngestRequest) (int, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	stream, err := client.Ingest(ctx)
	if err != nil {
		return 0, err
	}
	go func() {
		for _, batch := range batches {
			if stream.Send(batch) != nil {
				return // Recv gives the reason.
			}
		}
	}()
	for done := range batches {
		ack, err := stream.Recv()
		if err != nil {
			return done, err
		}
		if len(ack.Receipt.RejectedIndex) > 0 {
			return done, fmt.Errorf("batch %d has rejected fixes: %v", ack.BatchId, ack.Receipt)
		}
	}
	return len(batches), nil
}

// Trying again is safe, because a fix that is sent twice counts once.
func send(client pb.ScoiiServiceClient, batches []*pb.IngestRequest) error {
	for failures := 1; ; failures++ {
		done, err := attempt(client, batches)
		if done > 0 {
			batches, failures = batches[done:], 1
		}
		code := status.Code(err)
		if code != codes.Unavailable && code != codes.ResourceExhausted || failures > 8 {
			return err
		}
		log.Print("trying again: ", err)
		time.Sleep(100 * time.Millisecond << failures)
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: example SERVER SITE")
	}
	ctx, site := context.Background(), os.Args[2]
	connection, err := grpc.Dial(os.Args[1], grpc.WithTransportCredentials(insecure.NewCredentials()))
	check(err)
	defer connection.Close()
	client := pb.NewScoiiServiceClient(connection)

	outline := &pb.Ring{Xy: []float64{0, 0, 10, 0, 10, 10, 0, 10}}
	shop := &pb.Cell{Id: "shop", Floors: []string{"1"}, Polygons: []*pb.Polygon{{Rings: []*pb.Ring{outline}}}}
	upload, err := client.UploadPlan(ctx)
	check(err)
	_ = upload.Send(&pb.UploadPlanRequest{Site: site, Cells: []*pb.Cell{shop}}) // The reply gives any error.
	_, err = upload.CloseAndRecv()
	check(err)

	var batches []*pb.IngestRequest
	for minute := 0; minute < 20; minute++ {
		batches = append(batches, makeBatch(site, minute))
	}
	check(send(client, batches))

	request := &pb.RangeQueryRequest{Site: site}
	for more := true; more; more = len(request.PageToken) > 0 {
		page, err := client.RangeQuery(ctx, request)
		check(err)
		for _, row := range page.Rows {
			fmt.Printf("%s: %d fixes, %d visitors, %.0f s\n", row.Cell, row.Fixes, row.Visitors, row.DwellS)
		}
		request.PageToken = page.NextPageToken
	}
}
