name: incident-trace
domain: security
trigger: How did a security incident start, and what did it reach? Trace an alert through Sysmon events.
reader: incident
parameters: [processes, indicators, screen, host, user, period, depth, exclude, where]
guide: >-
  Only for Sysmon events. Leave the parameters out: GUIDs, programs, hosts, users, addresses and times are read from the question.
steps:
  - name: start
    type: PatternMatch
    uses: incident_processes
    rule: incident_round
    needs: [processes]
    row_level: true
    title: incident.start.title
    why: incident.start.why
  - name: contacts
    type: PatternMatch
    uses: incident_contacts
    rule: incident_round
    needs: [indicators]
    row_level: true
    title: incident.contacts.title
    why: incident.contacts.why
  - name: all_processes
    type: PatternMatch
    uses: incident_processes
    needs: [screen]
    row_level: true
    title: incident.all_processes.title
    why: incident.all_processes.why
  - name: suspects
    type: GraphAlgorithm
    uses: incident_suspects
    rule: incident_round
    params: {edge_types: [INJECTED, READ_MEMORY, SET], properties: [access]}
    needs: [screen]
    after: [all_processes]
    row_level: true
    title: incident.suspects.title
    why: incident.suspects.why
