package io.urutau.source.kafka;

import io.urutau.plan.KafkaPlan;
import io.urutau.plan.Route;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.kafka.message.Change;
import io.urutau.source.kafka.message.Decoder;
import io.urutau.source.kafka.message.Registry;
import io.urutau.source.kafka.message.TableColumns;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A topic that is being read. Only the log's thread uses it, but for {@link #newDecoder}. */
final class Followed {
  final Route route;
  final Offsets from;
  final Definition definition;

  /** How many of its partitions are being read. */
  int partitions;

  private final TableColumns columns;
  private final Supplier<Decoder> decoders;
  private final Decoder decoder;

  /** The number of the columns that the listener knows. */
  private int told;

  Followed(Route route, FollowedTable table, KafkaPlan plan, @Nullable Registry registry) {
    this.route = route;
    from = (Offsets) table.position();
    definition = Definition.of(table.table());
    columns = new TableColumns(route, table.table().schema().columns(), definition.lastColumnId());
    decoders = () -> new Decoder(route, plan, registry, columns);
    decoder = decoders.get();
  }

  String name() {
    return route.source().name();
  }

  Decoder newDecoder() {
    return decoders.get();
  }

  /** For a message that another thread has packed for columns that have grown since. */
  Decoder decoder() {
    return decoder;
  }

  boolean isOutdated(Change change) {
    return change.columns().number() < told;
  }

  void announceCurrent(int table, ChangeListener listener) {
    if (!route.intake().fields().isEmpty()) {
      announce(table, columns.current(), listener);
    }
  }

  void announce(int table, TableColumns.Version version, ChangeListener listener) {
    if (version.number() > told) {
      told = version.number();
      listener.evolved(
          table,
          new Definition(definition.topicId(), version.lastId())
              .describe(route.source(), version.schema()),
          null);
    }
  }
}
