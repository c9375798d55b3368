format_version: 1
gravity: [0.0, 0.0, 1.0e-06]
drag: 0.0
size_bias: 0.0
lens: [0.87, 0.87, 0.0, 0.0, 0.033]
metric: false
flights: 800
covariance:
- [0.0001, 0.0, 0.0, 0.0, 0.0]
- [0.0, 0.0001, 0.0, 0.0, 0.0]
- [0.0, 0.0, 0.0001, 0.0, 0.0]
- [0.0, 0.0, 0.0, 0.0001, 0.0]
- [0.0, 0.0, 0.0, 0.0, 0.0001]
depth_speed_std: 0.01
spin_std: 0.01
wind: [0.0, 0.0, 0.0]
lowest: 0.0
surfaces:
- normal: [-1.0, 0.0, 0.0]
  point: [0.3717119728081672, 0.0002798029493140224, 0.7533077842673039]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 1934
  restitution: 1.0
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
- normal: [0.0, -1.0, 0.0]
  point: [-0.0003499495485645696, 0.37110651465317124, 0.7533077842673587]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 1931
  restitution: 1.0
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
- normal: [1.0, 0.0, 0.0]
  point: [-0.36492117723819656, 0.006806851350161699, 0.7533077842673139]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 1931
  restitution: 1.0
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
- normal: [0.0, 1.0, 0.0]
  point: [0.0021146774952627454, -0.365296784880935, 0.7533077842673553]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 1911
  restitution: 1.0
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
