graph [
  directed 1
  node [
    id 0
    label "x1"
  ]
  node [
    id 1
    label "x2"
  ]
  node [
    id 2
    label "x3"
  ]
  node [
    id 3
    label "x4"
  ]
  edge [
    source 0
    target 1
    probability 0.996323
    orientation "resolved"
  ]
  edge [
    source 1
    target 3
    probability 0.998403
    orientation "resolved"
  ]
  edge [
    source 2
    target 3
    probability 0.920091
    orientation "resolved"
  ]
]
