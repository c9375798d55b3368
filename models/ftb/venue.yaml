format_version: 1
gravity: [0.0, 16.62, 1.0e-06]
drag: 0.0
size_bias: 0.0
lens: [0.87, 0.87, 0.0, 0.0, 0.033]
metric: false
flights: 200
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
  point: [0.4418885454977474, 0.09226152254117212, 0.8369243357016652]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 194
  restitution: 0.7
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
- normal: [0.0, -1.0, 0.0]
  point: [0.1809800907558422, 0.3215505004705809, 0.8369243357018205]
  level: false
  tilt_std: 0.001
  point_std: 0.001
  spread:
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  - [0.0, 0.0, 0.0]
  bounces: 168
  restitution: 0.7
  friction: 0.0
  bite: 0.0
  restitution_std: 0.01
  friction_std: 0.01
  marks: []
