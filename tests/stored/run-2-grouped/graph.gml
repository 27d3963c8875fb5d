graph [
  directed 1
  node [
    id 0
    label "cost"
  ]
  node [
    id 1
    label "dose"
  ]
  node [
    id 2
    label "level"
  ]
  edge [
    source 2
    target 0
    probability 0.666074
    orientation "unresolved"
  ]
  edge [
    source 2
    target 1
    probability 0.453063
    orientation "unresolved"
  ]
]
