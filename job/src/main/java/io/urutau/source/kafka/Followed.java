package io.urutau.source.kafka;

import io.urutau.journal.Log;
import io.urutau.plan.KafkaPlan;
import io.urutau.plan.Route;
import io.urutau.row.Column;
import io.urutau.row.Row;
import io.urutau.source.ChangeListener;
import io.urutau.source.FollowedTable;
import io.urutau.source.kafka.message.Change;
import io.urutau.source.kafka.message.Decoder;
import io.urutau.source.kafka.message.Registry;
import io.urutau.source.kafka.message.TableColumns;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** A topic that is being read. Only the log's thread uses it, but for {@link #newDecoder}. */
final class Followed {
  private static final Log LOG = Log.of(Followed.class);

  /** A running reader is checked for compacted deletes only once it is this far behind. */
  private static final Duration FAR_BEHIND = Duration.ofHours(1);

  final Route route;
  final Offsets from;
  final Definition definition;
  final PartitionMerge merge;

  private final Brokers brokers;
  private final TableColumns columns;
  private final Supplier<Decoder> decoders;
  private final Decoder decoder;
  private final long openedAt = System.currentTimeMillis();

  /** The number of the columns that the listener knows. */
  private int told;

  /** False once the target is known to have rows that reading the topic again would not give. */
  private boolean rereadable;

  /** The columns that are to be replaced by wider ones, by reading the topic again. */
  private List<Column> outgrown = List.of();

  /** How far that reading must go before the target is right. */
  private @Nullable Offsets rereadUntil;

  /** See {@link Offsets#times}. */
  private long caughtUpAt;

  /** An end of the topic that is still to be reached. */
  private @Nullable Offsets pendingEnd;

  private boolean askedForRetention;
  private @Nullable Duration deleteRetention;

  Followed(
      Route route,
      FollowedTable table,
      Brokers brokers,
      KafkaPlan plan,
      @Nullable Registry registry) {
    this.route = route;
    this.brokers = brokers;
    from = (Offsets) table.position();
    definition = Definition.of(table.table());
    merge = new PartitionMerge(() -> brokers.ends(described()));
    columns = new TableColumns(route, table.table().schema().columns(), definition.lastColumnId());
    decoders = () -> new Decoder(route, plan, registry, columns);
    decoder = decoders.get();
    rereadable = table.whole() && CompactionCheck.concerns(route);
    caughtUpAt = from.caughtUpAt(route.source().name());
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
    return change.columns().number() < told && Math.max(change.before(), change.after()) >= 0;
  }

  /** Takes fetched messages, unless compaction may have removed a delete among them. */
  void add(Fetcher.Fetched stretch) {
    CompactionCheck check = merge.queues().get(stretch.partition().partition()).compaction;
    long since = caughtUpAt() == 0 ? openedAt : caughtUpAt();
    Duration retention =
        CompactionCheck.concerns(route) && CompactionCheck.isOlder(since, FAR_BEHIND)
            ? deleteRetention()
            : null;
    if (retention != null && CompactionCheck.isOlder(since, retention)) {
      check.requireNoOldGap(brokers, stretch.messages(), stretch.next(), retention);
    } else {
      check.pass(stretch.messages(), stretch.next());
    }
    merge.add(stretch);
  }

  /** Hears where the topics end now, and so learns when it was last caught up. */
  void sawEnds(Offsets ends) {
    if (pendingEnd == null || hasReached(pendingEnd)) {
      caughtUpAt = caughtUpAt();
      pendingEnd = ends;
    }
  }

  long caughtUpAt() {
    return pendingEnd != null && hasReached(pendingEnd)
        ? pendingEnd.caughtUpAt(name())
        : caughtUpAt;
  }

  boolean isOutgrown() {
    return !outgrown.isEmpty();
  }

  /**
   * Whether the row has a number that needs a wider type than the lake can change its column to,
   * and the topic still has all that is needed to fill a new column.
   *
   * @param packedFor the row's columns
   */
  boolean outgrows(Row row, List<Column> packedFor) {
    if (!rereadable || row.isComplete()) {
      return false;
    }
    List<Column> candidates =
        columns.outgrown().stream()
            .filter(column -> packedFor.contains(column) && row.isUnfit(packedFor.indexOf(column)))
            .filter(this::isReplaceable)
            .toList();
    if (!candidates.isEmpty()) {
      rereadable = brokers.starts(described()).next().values().stream().allMatch(Map::isEmpty);
      outgrown = rereadable ? candidates : List.of();
    }
    return isOutgrown();
  }

  /** Replaces the outgrown columns. The topic is then to be read from its start. */
  void widen(int table, ChangeListener listener) {
    LOG.info(
        "{}: reading {} again, because {} needs a wider type",
        route.target(),
        name(),
        outgrown.get(0).name());
    columns.replace(outgrown);
    outgrown = List.of();
    rereadUntil = brokers.ends(described());
    announce(table, columns.current(), listener);
  }

  boolean isExact() {
    return rereadUntil == null || hasReached(rereadUntil);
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

  private boolean isReplaceable(Column column) {
    return !column.type().nests()
        && !route.primaryKey().contains(column.name())
        && !route.selection().casts().containsKey(column.name())
        && route.partitionBy().stream().noneMatch(field -> field.column().equals(column.name()));
  }

  private boolean hasReached(Offsets ends) {
    return merge.queues().stream().allMatch(queue -> queue.next() >= ends.of(queue.partition));
  }

  /** Null if the topic is not compacted. */
  private @Nullable Duration deleteRetention() {
    if (!askedForRetention) {
      deleteRetention = brokers.deleteRetention(name()).orElse(null);
      askedForRetention = true;
    }
    return deleteRetention;
  }

  private List<Brokers.Topic> described() {
    return brokers.topics(List.of(name()));
  }
}
