graph [
  directed 1
  node [
    id 0
    label "dose"
  ]
  node [
    id 1
    label "seen"
  ]
  node [
    id 2
    label "size"
  ]
  node [
    id 3
    label "x"
  ]
  node [
    id 4
    label "y"
  ]
  edge [
    source 3
    target 4
    probability 0.858851
    orientation "unresolved"
  ]
]
