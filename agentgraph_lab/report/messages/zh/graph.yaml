graph.resume: "已完成的步骤都已保留。服务器恢复后，resume() 会从这里继续。"
graph.needs_tables: "数据源是 Neo4j，而 {pattern} 需要数据表。对于图，可以问：哪些节点最重要、从 A 到 B 的最短路径、A 的 2 跳以内有什么、有哪些社区、有多少个连通分量。适用于图的模式有 {patterns}。配置语言模型后，任何问题都可写成 Cypher；也可以先问“描述这个图”，再用 add_step() 加入自己的 Cypher。"
