pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
scoii_layer(index scoii-plan scoii-store PkgConfig::ZSTD)
