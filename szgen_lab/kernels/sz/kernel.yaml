level: pipeline
summary: Quantize, Lorenzo, histogram, Huffman, outliers
size_slack: 0.15
stages: [quantize, lorenzo, histogram, huffman_encode, outliers]
