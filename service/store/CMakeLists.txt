pkg_check_modules(STORE REQUIRED IMPORTED_TARGET rocksdb libxxhash libcurl)

scoii_layer(store scoii-model scoii-thrift PkgConfig::STORE)
