# A partner in a fusion. A long window on the low band resolves the harmonics, and with them the tones.
base: cnn.yaml
description: The small CNN on a narrow-band spectrum below 2.5 kHz
frontend: {frame_length_ms: 45, high_hz: 2500}
train: {seed: 2, epochs: 128, average: {count: 19}}
