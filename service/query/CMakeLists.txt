scoii_layer(query scoii-site scoii-index)
