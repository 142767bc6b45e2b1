level: pipeline
summary: Multilevel interpolation, entropy coding
size_slack: 0.15
stages: [multilevel interpolation, quantize, histogram, huffman_encode, outliers]
