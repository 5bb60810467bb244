# Neo4j and JupyterLab, on this machine only. Put NEO4J_PASSWORD (8 or more characters, no slash)
# in .env, run `docker compose up`, and open the link that JupyterLab prints.
services:
  neo4j:
    image: neo4j:5.26-community
    environment:
      NEO4J_AUTH: neo4j/${NEO4J_PASSWORD:?Set NEO4J_PASSWORD in .env}
      NEO4J_dbms_usage__report_enabled: "false"
    ports: ["127.0.0.1:7474:7474", "127.0.0.1:7687:7687"]
    volumes: ["neo4j:/data"]
    healthcheck:
      test: ["CMD", "wget", "-q", "-O", "/dev/null", "http://localhost:7474"]
      interval: 5s
      retries: 30

  lab:
    build:
      context: .
      dockerfile_inline: |
        FROM python:3.11-slim
        WORKDIR /opt/agentgraph-lab
        COPY pyproject.toml constraints.txt README.md LICENSE ./
        COPY agentgraph_lab agentgraph_lab
        COPY notebooks notebooks
        COPY workspaces workspaces
        RUN pip install --no-cache-dir --constraint constraints.txt '.[examples]'
        WORKDIR /notebooks
    command: agentgraph lab --folder /notebooks --ip 0.0.0.0 --no-browser
    environment:
      NEO4J_URI: bolt://neo4j:7687
      NEO4J_USER: neo4j
      NEO4J_PASSWORD: ${NEO4J_PASSWORD}
      LLM_MODEL: ${LLM_MODEL:-}
      LLM_BASE_URL: ${LLM_BASE_URL:-}
      LLM_API_KEY: ${LLM_API_KEY:-}
    ports: ["127.0.0.1:8888:8888"]
    volumes: ["./agentgraph-notebooks:/notebooks"]
    depends_on:
      neo4j: {condition: service_healthy}

volumes:
  neo4j:
