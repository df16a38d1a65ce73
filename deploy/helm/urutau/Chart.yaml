apiVersion: v2
name: urutau
description: Urutau's operator, which runs each CDCPipeline through the Flink Kubernetes Operator
type: application
version: 0.1.0
appVersion: "0.1.0"
