scoii_layer(query scoii-site)
