graph [
  directed 1
  node [
    id 0
    label "Do you buy coffee here?"
  ]
  node [
    id 1
    label "Do you come by car?"
  ]
  node [
    id 2
    label "Were you late this week?"
  ]
  edge [
    source 0
    target 2
    probability 0.695863
    orientation "unresolved"
  ]
  edge [
    source 2
    target 1
    probability 0.457556
    orientation "unresolved"
  ]
]
