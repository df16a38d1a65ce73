package io.urutau.source.kafka;

import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.row.TableSchema;
import io.urutau.source.SourceCatalog;
import io.urutau.source.SourceTable;
import io.urutau.source.TextEquality;
import io.urutau.source.kafka.message.MessageCodes;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Presents a pipeline's topics as tables, and finds their columns. */
record KafkaCatalog(PipelineTopics topics) implements SourceCatalog {
  /**
   * Lists every topic of the spec. One that is missing must not count as dropped, because it may
   * have had unread messages. Its table fails when it is started or read.
   */
  @Override
  public List<DiscoveredTable> tables(Predicate<String> namespaces) {
    // If the brokers are down, that is thrown here, and not once for each table.
    topics.cluster().find(topics.names(), (topic, error) -> {});
    return topics.names().stream()
        .map(topic -> new DiscoveredTable(TableName.topic(topic), List.of()))
        .toList();
  }

  @Override
  public List<TableSchema> check(List<TableRoute> routes) {
    return topics.describe(routes).stream().map(SourceTable::schema).toList();
  }

  /** Others create, fill and grant topics. Debezium creates one only with its table's first row. */
  @Override
  public boolean blamesSpec(UrutauException error) {
    return Stream.of(
            KafkaCodes.NO_TOPIC,
            KafkaCodes.DENIED,
            MessageCodes.NO_SCHEMA,
            MessageCodes.UNDECODABLE)
        .noneMatch(error::is);
  }

  @Override
  public boolean onlyInserts(TableRoute route) {
    return switch (topics.settings().format()) {
      case RAW -> true;
      case DEBEZIUM -> false;
      case AVRO -> topics.sampler().hasPlainRows(route, topics.named(route.source()));
    };
  }

  /** A decimal without a fixed scale is held as text, but it is a number in the source. */
  @Override
  public TextEquality textEquality(SourceTable table, int column) {
    TableName topic = table.name();
    String name = table.schema().column(column).orElseThrow().name();
    return topics.sampler().hasOnlyDecimals(topics.routeOf(topic), name, topics.named(topic))
        ? TextEquality.NUMERIC
        : TextEquality.EXACT;
  }
}
