version: "0.1.0"
description: Checks configurations against a learned budget, without a heap
license: Apache-2.0
dependencies:
  idf: ">=5.0"
