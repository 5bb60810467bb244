# All of the data is synthetic: the package `simulation` made it.
# Sysmon events are recognised as a graph, so none is declared here.
version: 1
tables:
  sysmon:
    description: One row for each Sysmon event, from every host. EventID says which fields it has.
    synonyms: [events, log, 日志, 事件]
    time: UtcTime
    columns:
      EventID:
        role: dimension
        description: 1 process started, 3 connection, 7 library loaded, 8 remote thread, 10 process opened, 11 and 15 file written, 13 registry value set, 22 name looked up.
        synonyms: [event type, 事件类型]
      Hostname: {role: dimension, synonyms: [host, computer, machine, 主机]}
      Image: {role: dimension, synonyms: [program, 程序]}
      User: {role: dimension, synonyms: [account, 用户]}
