package io.urutau.sink;

import io.urutau.config.NameTypes;
import io.urutau.config.ScalarTypes;
import io.urutau.config.SpecKey;
import io.urutau.config.SpecSection;
import io.urutau.plan.ConnectorSettings;
import io.urutau.plan.ReaderLimits;
import io.urutau.plan.Secret;
import java.net.URI;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * Declares a sink's keys in pipeline.yaml, and checks the rules between them. The class must load
 * without the sink's client library, because the Kubernetes webhook validates specs with it.
 */
public interface SinkSpec {
  /** The usual key for a sink's address. A sink that accepts it lists it in {@link #keys}. */
  SpecKey<Secret> URI =
      SpecKey.of("uri", ScalarTypes.SECRET, "the catalog or the server")
          .orVariable("URUTAU_SINK_URI");

  /** A key that every sink has. */
  SpecKey<String> NAMESPACE =
      SpecKey.of(
          "namespace",
          NameTypes.NAMESPACE,
          "the namespace of the pipeline record, and of targets without one");

  /** The sink's own keys under {@code sink}, without those that every sink has. */
  List<SpecKey<?>> keys();

  /**
   * Checks the keys against each other, and turns them into the sink's settings. Each value has
   * already been checked against its key's type.
   *
   * @return the settings, or empty after a problem has been reported through {@link SpecSection#at}
   */
  Optional<ConnectorSettings> compile(SpecSection sink, SinkContext context);

  /** The optional features that this sink supports. A spec that uses any other is refused. */
  default Set<Feature> features() {
    return Set.of();
  }

  /** What the engines that read this sink's tables cannot read. This reports no problem. */
  default ReaderLimits readerLimits(SpecSection sink) {
    return ReaderLimits.NONE;
  }

  /** The namespace for targets that name none. Empty means that it is {@link #NAMESPACE}. */
  default Optional<String> targetNamespace(SpecSection sink) {
    return Optional.empty();
  }

  /** Whether the spec omits {@link #URI}, so that it must come from its environment variable. */
  default boolean needsUriVariable(SpecSection sink) {
    return keys().contains(URI) && !sink.isWritten(URI);
  }

  /** Whether a spec without {@code sink.type} means this sink. */
  default boolean isDefault() {
    return false;
  }

  /**
   * Reads {@link #URI}, and reports a problem if it is missing.
   *
   * @param what names what the URI points to in that report, such as "server"
   */
  static Optional<String> requiredUri(SpecSection sink, String what) {
    return sink.has(URI)
        ? sink.value(URI).map(secret -> secret.reveal().strip())
        : sink.at(URI).refuse("required: the " + what + ", here or in " + URI.variable());
  }

  /** A part of the spec that only some sinks support. */
  enum Feature {
    /** A table's {@code partitionBy}. */
    PARTITIONING,
    /** {@code sink.deleteMode}. */
    EQUALITY_DELETES,
    /** The {@code maintenance} blocks, and {@code sink.defaults.targetFileSize}. */
    MAINTENANCE
  }

  /**
   * The values from the rest of the spec that a sink may need.
   *
   * @param namespace the namespace of the pipeline record
   * @param targetFileSize in bytes; 0 for a sink without {@link Feature#MAINTENANCE}
   */
  record SinkContext(String namespace, long targetFileSize) {}
}
