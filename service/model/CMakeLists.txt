scoii_layer(model PkgConfig::GLIB m)
