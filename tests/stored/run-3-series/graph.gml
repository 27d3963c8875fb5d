graph [
  directed 1
  node [
    id 0
    label "flow"
  ]
  node [
    id 1
    label "flow[t-1]"
  ]
  node [
    id 2
    label "flow[t-2]"
  ]
  node [
    id 3
    label "rain"
  ]
  node [
    id 4
    label "rain[t-1]"
  ]
  node [
    id 5
    label "rain[t-2]"
  ]
  node [
    id 6
    label "soil"
  ]
  node [
    id 7
    label "soil[t-1]"
  ]
  node [
    id 8
    label "soil[t-2]"
  ]
  edge [
    source 4
    target 3
    probability 0.99786
    orientation "resolved"
  ]
  edge [
    source 4
    target 6
    probability 0.994231
    orientation "resolved"
  ]
  edge [
    source 7
    target 6
    probability 0.994099
    orientation "resolved"
  ]
  edge [
    source 8
    target 0
    probability 0.993186
    orientation "resolved"
  ]
]
