name: graph
domain: general
trigger: Which nodes of a graph are most central, what communities or connected components are there, what is the shortest path, or what is within some hops?
reader: graph
parameters: [algorithm, start, end, near, hops, top, direction, labels, edge_types, weighted, resolution, strong, exclude, where]
steps:
  - name: central
    type: GraphAlgorithm
    uses: pagerank
    rule: graph_central
    needs: [top, weighted]
    params: {top: $top, near: $near, labels: $labels, direction: $direction, weighted: $weighted, edge_types: $edge_types}
    title: graph.central.title
    why: graph.central.why
    row_level: true
  - name: connected
    type: GraphAlgorithm
    uses: degree
    rule: graph_connected
    needs: [degree]
    params: {top: $top, labels: $labels, direction: $direction, edge_types: $edge_types}
    title: graph.connected.title
    why: graph.connected.why
    row_level: true
  - name: communities
    type: GraphAlgorithm
    uses: louvain
    rule: graph_communities
    needs: [resolution]
    params: {resolution: $resolution, near: $near, edge_types: $edge_types}
    title: graph.communities.title
    why: graph.communities.why
    row_level: true
  - name: components
    type: GraphAlgorithm
    uses: components
    rule: graph_components
    needs: [strong]
    params: {strong: $strong, near: $near, edge_types: $edge_types}
    title: graph.components.title
    why: graph.components.why
    row_level: true
  - name: nearby
    type: GraphAlgorithm
    uses: k_hop
    rule: graph_nearby
    needs: [hops]
    params: {start: $start, hops: $hops, direction: $direction, labels: $labels, edge_types: $edge_types}
    title: graph.nearby.title
    why: graph.nearby.why
    row_level: true
  - name: path
    type: GraphAlgorithm
    uses: shortest_path
    rule: graph_path
    needs: [end]
    params: {start: $start, end: $end, direction: $direction, weighted: $weighted, edge_types: $edge_types}
    title: graph.path.title
    why: graph.path.why
    row_level: true
  - name: census
    type: GraphAlgorithm
    uses: census
    rule: graph_census
    needs: [census]
    params: {edge_types: $edge_types}
    title: graph.census.title
    why: graph.census.why
