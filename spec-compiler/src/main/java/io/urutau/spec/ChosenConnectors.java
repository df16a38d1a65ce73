package io.urutau.spec;

import io.urutau.config.SpecSection;
import io.urutau.plan.ReaderLimits;
import io.urutau.sink.SinkSpec;
import io.urutau.source.DatabaseSpec;
import io.urutau.source.MessageSourceSpec;
import io.urutau.source.SourceSpec;
import java.util.Optional;

/**
 * The {@code source} and {@code sink} sections of one spec, with the connectors that they name. In
 * a spec that has problems, any of these may be missing.
 */
record ChosenConnectors(
    ConnectorSpecs installed, Optional<SpecSection> source, Optional<SpecSection> sink) {
  static ChosenConnectors of(ConnectorSpecs installed, SpecSection spec) {
    return new ChosenConnectors(
        installed, spec.value(PipelineKeys.SOURCE), spec.value(PipelineKeys.SINK));
  }

  /** Returns empty text if the spec names no installed source. */
  String sourceKind() {
    return source.flatMap(section -> section.value(SourceKeys.KIND)).orElse("");
  }

  /** Returns empty text if the spec names no installed sink. */
  String sinkType() {
    return sink.flatMap(section -> section.value(SinkKeys.TYPE)).orElse("");
  }

  Optional<SourceSpec> sourceSpec() {
    return Optional.ofNullable(installed.sources().get(sourceKind()));
  }

  Optional<SinkSpec> sinkSpec() {
    return Optional.ofNullable(installed.sinks().get(sinkType()));
  }

  ReaderLimits readerLimits() {
    return sinkSpec().flatMap(spec -> sink.map(spec::readerLimits)).orElse(ReaderLimits.NONE);
  }

  Optional<DatabaseSpec> database() {
    return sourceSpec().filter(DatabaseSpec.class::isInstance).map(DatabaseSpec.class::cast);
  }

  Optional<MessageSourceSpec> messageSource() {
    return sourceSpec()
        .filter(MessageSourceSpec.class::isInstance)
        .map(MessageSourceSpec.class::cast);
  }

  /**
   * Whether {@code source.uri} must come from its environment variable. If the kind is unknown, as
   * when it is a variable, the URI is needed unless some database can connect with the given keys.
   */
  boolean needsSourceUri(SpecSection section) {
    return sourceSpec()
        .map(spec -> spec.needsUriVariable(section))
        .orElseGet(
            () ->
                !section.isWritten(SourceSpec.URI)
                    && installed.databases().values().stream()
                        .allMatch(database -> database.needsUriVariable(section)));
  }

  /**
   * What the pipeline takes on its server that no other may. If the source's kind is a variable,
   * that is whatever the section spells out for any database, such as the name of a slot.
   */
  Optional<SourceSpec.Claim> claim(SpecSection section, Optional<String> pipeline) {
    return sourceSpec()
        .map(spec -> spec.claim(section, pipeline))
        .orElseGet(
            () ->
                installed.databases().values().stream()
                    .flatMap(database -> database.claim(section, Optional.empty()).stream())
                    .findFirst());
  }

  /** Whether the sink is a plugin that is known by name alone, so that its features are unknown. */
  boolean hasUncheckedSink() {
    return sinkSpec().filter(UncheckedPluginSpecs.SINK::equals).isPresent();
  }

  boolean readsTopics() {
    return messageSource().isPresent();
  }

  /**
   * Whether the source is known to have no topics. For an unknown or unchecked source, both this
   * and {@link #readsTopics} are false.
   */
  boolean hasNoTopics() {
    return !readsTopics()
        && sourceSpec().filter(spec -> !spec.equals(UncheckedPluginSpecs.SOURCE)).isPresent();
  }
}
