# Correia, Raj and Trancoso (2020), laid over wild-default.yaml, whose `network` and `training` are the paper's.
preset: paper

text:
  model: sentence-transformers/bert-base-nli-stsb-mean-tokens

learner: network
missing: random

network:
  # The paper reads text only. Audio and video get the subnetwork of train-avec's `paper` preset.
  encoder: { input_dropout: 0, projection: null, hidden: 200, layers: 2, output_dropout: 0.2 }
