pkg_check_modules(SITE REQUIRED IMPORTED_TARGET libxxhash)

scoii_layer(site scoii-index PkgConfig::SITE)
