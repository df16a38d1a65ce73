package io.urutau.kube;

import io.urutau.spec.model.Deferred;
import io.urutau.spec.model.Key;
import io.urutau.spec.model.Quantities;
import io.urutau.spec.model.ScalarType;
import io.urutau.spec.model.Scalars;
import io.urutau.spec.model.Section;
import io.urutau.spec.model.Shape;
import io.urutau.spec.yaml.Node;
import java.math.BigDecimal;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** The keys of a CDCPipeline's {@code spec}. */
final class ResourceKeys {
  static final int REPORTER_PORT = 9249;
  static final int REST_PORT = 8081;

  private static final Set<Integer> FLINK_PORTS = Set.of(6123, 6124, REST_PORT, REPORTER_PORT);
  private static final ScalarType<String> SECRET_NAME =
      Scalars.matching("[a-z0-9]([-.a-z0-9]{0,251}[a-z0-9])?", "the name of a Secret");

  static final Key<String> IMAGE =
      Key.of("image", Scalars.matching("\\S+", "the name of an image"), "the job's image");
  static final Key<String> LOG_LEVEL =
      Key.of("logLevel", Scalars.choice(List.of("debug", "info", "warn", "error")), "the log level")
          .byDefault("info");
  static final Key<String> RESTART_NONCE =
      Key.of("restartNonce", Scalars.TEXT, "any value; change it to start the job anew");

  static final Key<Deferred.Value> INLINE =
      Key.of("inline", new Deferred(Trees.object()), "the pipeline, as a mapping or as text")
          .required();
  static final Key<Section> DEFINITION =
      Key.of("definition", Shape.of(INLINE), "what to mirror").required();

  static final Key<String> SOURCE = Key.of("source", SECRET_NAME, "a Secret with uri");
  static final Key<String> CATALOG =
      Key.of("catalog", SECRET_NAME, "a Secret with uri, clientId, clientSecret and scope");
  static final Key<String> SSH =
      Key.of("ssh", SECRET_NAME, "a Secret with privateKey and known_hosts");
  static final Key<String> TLS =
      Key.of(
          "tls",
          SECRET_NAME,
          "a Secret with keystore.p12, in place of the key that the operator makes for mutual TLS");
  static final Key<Section> SECRETS =
      Key.of("secrets", Shape.of(SOURCE, CATALOG, SSH, TLS), "Secrets of the same namespace");

  static final Key<BigDecimal> CPU = Key.of("cpu", Quantities.CPU, "processors").byDefault("1");
  static final Key<Long> MEMORY = Key.of("memory", Quantities.MEMORY, "memory").byDefault("2Gi");

  static final Key<Long> CHUNK_SIZE =
      Key.of("chunkSize", Scalars.number(1, Integer.MAX_VALUE), "the rows in a chunk");
  static final Key<Long> MAX_PARALLEL_CHUNKS =
      Key.of("maxParallelChunks", Scalars.number(1, 256), "the chunks that are read at once");
  static final Key<Section> SNAPSHOT =
      Key.of("snapshot", Shape.of(CHUNK_SIZE, MAX_PARALLEL_CHUNKS), "how tables are copied");

  static final Key<Duration> ACK_TIMEOUT =
      Key.of(
          "ackTimeout",
          new ScalarType<>(
              "a duration of 3s or more, such as 30s",
              text -> Scalars.DURATION.parser().apply(text).filter(time -> time.toSeconds() >= 3)),
          "the silence after which a worker is reset");
  static final Key<Long> MAX_RESETS =
      Key.of("maxResets", Scalars.number(0, Integer.MAX_VALUE), "the most resets in the window");
  static final Key<Duration> WINDOW =
      Key.of("window", Scalars.DURATION, "the time over which resets are counted");
  static final Key<Section> SUPERVISION =
      Key.of("supervision", Shape.of(ACK_TIMEOUT, MAX_RESETS, WINDOW), "when the job gives up");

  static final Key<Integer> METRICS_ADDR =
      Key.of(
              "metricsAddr",
              new ScalarType<>(
                  "a port from 1024 up that Flink does not use, without a host, such as :9090",
                  ResourceKeys::port),
              "where the dashboard and the metrics are served")
          .byDefault(":9090");
  static final Key<Section> COORDINATOR =
      Key.of(
          "coordinator",
          Shape.of(CPU, MEMORY, METRICS_ADDR, SNAPSHOT, SUPERVISION),
          "the JobManager");
  static final Key<Section> WORKER =
      Key.of("worker", Shape.of(CPU, MEMORY), "each TaskManager, unless a table asks for more");

  static final Key<Node> ENV_FROM =
      Key.of("envFrom", Verbatim.LIST, "Secrets and ConfigMaps with further variables");
  static final Key<Node> POD_TEMPLATE =
      Key.of("podTemplate", Verbatim.MAPPING, "a Pod that is merged into every Pod");
  static final Key<Node> FLINK_CONFIGURATION =
      Key.of("flinkConfiguration", Verbatim.MAPPING, "settings of Flink, which win over ours");

  static final Key<Section> SPEC =
      Key.of(
              "spec",
              Shape.of(
                  IMAGE,
                  LOG_LEVEL,
                  RESTART_NONCE,
                  DEFINITION,
                  SECRETS,
                  COORDINATOR,
                  WORKER,
                  ENV_FROM,
                  POD_TEMPLATE,
                  FLINK_CONFIGURATION),
              "the pipeline, and how it is run")
          .required();

  private ResourceKeys() {}

  /** The Service could not reach a server on one address alone. */
  private static Optional<Integer> port(String address) {
    return Optional.of(address.strip().replaceFirst("^(0\\.0\\.0\\.0|\\[::])?:", ""))
        .flatMap(Scalars.number(1024, 65_535).parser())
        .map(Long::intValue)
        .filter(port -> !FLINK_PORTS.contains(port));
  }
}
