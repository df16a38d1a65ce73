# From the repository's root:
#
#   mvn -Dquick -DskipTests package
#   docker build -f deploy/docker/job.Dockerfile -t urutau-job:0.1.0 .
FROM flink:2.2.1-java17

# Flink's S3 plugin is for high-availability.storageDir. The entry point's own way to turn it on,
# ENABLE_BUILT_IN_PLUGINS, does not work with a read-only root.
USER 0
RUN mkdir -p /opt/urutau /etc/urutau /var/lib/urutau /opt/flink/usrlib /opt/flink/plugins/s3-fs-presto \
    && chown 9999:9999 /var/lib/urutau \
    && ln -s /opt/flink/opt/flink-s3-fs-presto-*.jar /opt/flink/plugins/s3-fs-presto/

COPY --chmod=644 LICENSE NOTICE job/target/libraries.txt scripts/jvm.options scripts/tuning.options /opt/urutau/
COPY --chmod=644 job/target/urutau-job.jar job/target/sdk/*.jar /opt/flink/usrlib/

USER 9999
