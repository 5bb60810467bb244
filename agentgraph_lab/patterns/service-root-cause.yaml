name: service-root-cause
domain: operations
trigger: Why did a service's latency or errors spike? Follow the call graph to the service at fault.
reader: services
parameters: [service, metric, symptom, period, baseline, step, where, exclude, now, calls, graph, deploys]
guide: >-
  Only for monitoring data of services. Give `service` and `metric` by their names, never as SQL, and
  `period` as the moment at which the incident began. Leave out the other parameters.
steps:
  - name: calls
    uses: service_calls
    needs: [calls]
    title: services.calls.title
    why: services.calls.why
  - name: graph_services
    type: PatternMatch
    uses: service_nodes
    needs: [graph]
    title: services.nodes.title
    why: services.nodes.why
  - name: graph_calls
    type: PatternMatch
    uses: service_edges
    needs: [graph]
    title: services.calls.title
    why: services.calls.why
  - name: deploys
    uses: service_changes
    needs: [deploys]
    title: services.changes.title
    why: services.changes.why
  - name: symptom
    type: MetricCheck
    uses: changes
    rule: service_symptom
    params: {services: [$service]}
    after: [calls, graph_services, graph_calls]
    title: services.symptom.title
    why: services.symptom.why
