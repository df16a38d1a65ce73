# From the repository's root:
#
#   mvn -Dquick -DskipTests package
#   docker build -f deploy/docker/operator.Dockerfile -t urutau-operator:0.1.0 .
FROM eclipse-temurin:17-jre-noble

WORKDIR /opt/urutau
COPY --chmod=644 LICENSE NOTICE operator-glue/target/urutau-operator.jar ./

USER 65532:65532
EXPOSE 9443
ENTRYPOINT ["java", "-XX:MaxRAMPercentage=50", "-XX:+ExitOnOutOfMemoryError", "-jar", "/opt/urutau/urutau-operator.jar"]
