name: mobilenetv3_large_100.ra_in1k
