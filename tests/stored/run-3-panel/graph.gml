graph [
  directed 1
  node [
    id 0
    label "price"
  ]
  node [
    id 1
    label "price[t-1]"
  ]
  node [
    id 2
    label "sales"
  ]
  node [
    id 3
    label "sales[t-1]"
  ]
  node [
    id 4
    label "stock"
  ]
  node [
    id 5
    label "stock[t-1]"
  ]
  edge [
    source 1
    target 0
    probability 0.998118
    orientation "resolved"
  ]
  edge [
    source 1
    target 2
    probability 0.991354
    orientation "resolved"
  ]
  edge [
    source 3
    target 2
    probability 0.99575
    orientation "resolved"
  ]
  edge [
    source 3
    target 4
    probability 0.991233
    orientation "resolved"
  ]
  edge [
    source 5
    target 4
    probability 0.993114
    orientation "resolved"
  ]
]
