pkg_check_modules(STORE REQUIRED IMPORTED_TARGET rocksdb libxxhash)

scoii_layer(store scoii-model PkgConfig::STORE)
