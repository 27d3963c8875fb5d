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
    target 2
    probability 0.983406
    orientation "resolved"
  ]
  edge [
    source 0
    target 1
    probability 0.983103
    orientation "resolved"
  ]
  edge [
    source 3
    target 2
    probability 0.983428
    orientation "resolved"
  ]
  edge [
    source 3
    target 1
    probability 0.977469
    orientation "resolved"
  ]
]
