pkg_check_modules(GEOS REQUIRED IMPORTED_TARGET GLOBAL geos>=3.10)

scoii_layer(plan scoii-model PkgConfig::GEOS)
