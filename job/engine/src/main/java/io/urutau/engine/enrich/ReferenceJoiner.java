package io.urutau.engine.enrich;

import io.urutau.error.UrutauException;
import io.urutau.logging.Log;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.ReferenceJoin;
import io.urutau.plan.TableRoute;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.TableSchema;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Joins one table's rows with its reference tables, in the spec's order. Only one thread may use
 * it.
 *
 * <p>A reference's last load may be older than the row that is joined. So that load is trusted only
 * if it has the row's key and the join keeps the row. For any other row the reference's database is
 * queried again, for many rows at once.
 */
final class ReferenceJoiner {
  private static final Log LOG = Log.of(ReferenceJoiner.class);

  private final TableRoute route;
  private final List<Column> columns;
  private final boolean sharesThread;
  private final int ownFields;
  private final List<JoinStep> steps = new ArrayList<>();
  private final RowBuilder builder = new RowBuilder();
  private final Row match = new Row();
  private final Map<String, Long> dropped = new HashMap<>();

  /**
   * The state of one join.
   *
   * @param wanted the keys that are to be looked up
   * @param answers for each key that was looked up, the reference's row, or null if it has none
   */
  @SuppressWarnings("ArrayRecordComponent") // Steps are never compared.
  private record JoinStep(
      ReferenceJoin join,
      ReferenceTable reference,
      int[] keyFields,
      int firstField,
      int fields,
      Set<List<Object>> wanted,
      Map<List<Object>, byte @Nullable []> answers) {}

  private enum JoinMatch {
    FOUND,
    NONE,
    NEEDS_LOOKUP
  }

  /**
   * Creates a joiner. {@code table} already includes the columns that the joins add, and there is
   * one reference for each join.
   *
   * @param sharesThread whether other tables wait during a lookup, so that it must not hang
   */
  ReferenceJoiner(
      TableRoute route, TableSchema table, List<ReferenceTable> references, boolean sharesThread) {
    this.sharesThread = sharesThread;
    this.route = route;
    columns = table.columns();
    ownFields = (int) columns.stream().filter(column -> column.id() > 0).count();
    int first = ownFields;
    for (ReferenceJoin join : route.input().enrichments()) {
      List<Column> added = ReferenceTable.addedTo(table, steps.size());
      ReferenceTable reference = references.get(steps.size());
      steps.add(
          new JoinStep(
              join,
              reference,
              keyFields(
                  route, join, columns.subList(0, first), reference.lastLoad().keyColumns(), added),
              first,
              added.size(),
              new HashSet<>(),
              new HashMap<>()));
      first += added.size();
    }
  }

  /**
   * Returns the indexes of the table's columns that the join is on. Fails if one is missing or does
   * not match the type of the reference's column, or if an added column's name is taken.
   */
  static int[] keyFields(
      TableRoute route,
      ReferenceJoin join,
      List<Column> table,
      List<Column> referenceKey,
      List<Column> added) {
    List<String> names = table.stream().map(Column::name).toList();
    Set<String> taken = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
    taken.addAll(names);
    for (Column column : added) {
      if (!taken.add(column.name())) {
        throw EnrichCodes.BAD_JOIN.error(
            join.name(), route.source() + " has a column " + column.name() + " already");
      }
    }
    List<String> on = List.copyOf(join.on().keySet());
    int[] fields = on.stream().mapToInt(names::indexOf).toArray();
    for (int part = 0; part < fields.length; part++) {
      if (fields[part] < 0) {
        throw EnrichCodes.BAD_JOIN.error(
            join.name(), route.source() + " has no replicated column " + on.get(part));
      }
      ColumnType own = table.get(fields[part]).type();
      ColumnType other = referenceKey.get(part).type();
      if (!own.canBeKey() || family(own) != family(other)) {
        throw EnrichCodes.BAD_JOIN.error(
            join.name(),
            "%s is a %s, and the reference's %s is a %s"
                .formatted(on.get(part), own, referenceKey.get(part).name(), other));
      }
    }
    return fields;
  }

  /**
   * Returns the joined row, which is valid until the next call. Returns null if the last loads are
   * not enough to know that the row is kept. The row then has to wait for {@link #lookUpAll}.
   */
  @Nullable Row joinIfKnown(Row row) {
    begin(row);
    for (JoinStep step : steps) {
      JoinMatch found = add(step, true);
      if (found == JoinMatch.NEEDS_LOOKUP || !step.join().join().keeps(found == JoinMatch.FOUND)) {
        return null;
      }
    }
    return builder.row();
  }

  /**
   * Looks up these rows' keys, and then runs {@code deliver}, which is to {@link #join} the rows.
   * The references are queried one after another, because a join may be on a column that an earlier
   * join adds.
   */
  void lookUpAll(List<Row> rows, Runnable deliver) {
    try {
      for (JoinStep step : steps) {
        rows.forEach(this::joinIfKnown);
        if (!step.wanted().isEmpty()) {
          lookUp(step);
        }
      }
      deliver.run();
    } finally {
      for (JoinStep step : steps) {
        step.wanted().clear();
        step.answers().clear();
      }
    }
  }

  /**
   * Returns the joined row, which is valid until the next call, or null if a join drops the row.
   */
  @Nullable Row join(Row row) {
    begin(row);
    for (JoinStep step : steps) {
      if (!step.join().join().keeps(add(step, false) == JoinMatch.FOUND)) {
        dropped.merge(step.join().name(), 1L, Long::sum);
        return null;
      }
    }
    return builder.row();
  }

  /** Joins the row as it was before an update or a delete. No join drops such a row. */
  Row joinOldRow(Row row) {
    begin(row);
    steps.forEach(step -> add(step, false));
    return builder.row();
  }

  /** Reports how many rows each join has dropped since the last call. */
  void report(Consumer<MetricSample> metrics) {
    dropped.forEach(
        (reference, rows) ->
            metrics.accept(
                Metric.ENRICH_DROPPED.sample(rows.doubleValue(), route.target(), reference)));
    dropped.clear();
  }

  private void begin(Row row) {
    builder.begin(columns.size());
    for (int field = 0; field < ownFields; field++) {
      builder.copy(field, row, field, columns.get(field).type().heldAsLong());
      if (row.isReplaced(field)) {
        builder.markReplaced(field);
      }
    }
  }

  /**
   * Queries the reference for the wanted keys. If that fails, a left join goes on with the last
   * load, since it keeps every row anyway. Any other join throws, so that the rows wait. So does
   * every join whose query is only slow.
   */
  private void lookUp(JoinStep step) {
    Map<List<Object>, byte[]> found;
    try {
      found =
          sharesThread
              ? step.reference().lookUpPromptly(step.wanted())
              : step.reference().lookUp(step.wanted());
    } catch (UrutauException e) {
      if (step.join().join() != ReferenceJoin.JoinType.LEFT || e.is(EnrichCodes.QUERY_HANGS)) {
        throw e;
      }
      LOG.event(
          EnrichCodes.LOOK_UP_FAILED.event(
              route.source(), step.join().name(), e.event().message(), route.target()));
      found = step.reference().lastLoad().rows();
    }
    for (List<Object> key : step.wanted()) {
      step.answers().put(key, found.get(key));
    }
  }

  /**
   * Adds the reference's columns to the row being built. With {@code mayAsk}, a key that needs a
   * lookup is added to the wanted keys instead.
   */
  private JoinMatch add(JoinStep step, boolean mayAsk) {
    Row row = builder.row();
    for (int field : step.keyFields()) {
      if (row.isUnchanged(field)) {
        if (step.join().join() != ReferenceJoin.JoinType.LEFT) {
          throw EnrichCodes.BAD_JOIN.error(
              step.join().name(),
              "an update came without the value of " + columns.get(field).name());
        }
        IntStream.range(0, step.fields())
            .forEach(at -> builder.setUnchanged(step.firstField() + at));
        return JoinMatch.FOUND;
      }
    }
    List<Object> key = ReferenceTable.key(row, step.keyFields(), columns).orElse(null);
    if (key == null) {
      return JoinMatch.NONE;
    }
    boolean answered = !step.answers().isEmpty() && step.answers().containsKey(key);
    byte[] found = answered ? step.answers().get(key) : step.reference().lastLoad().rows().get(key);
    if (mayAsk
        && !answered
        && (found == null || step.join().join() == ReferenceJoin.JoinType.ANTI)) {
      step.wanted().add(key);
      return JoinMatch.NEEDS_LOOKUP;
    }
    for (int at = 0; found != null && at < step.fields(); at++) {
      builder.copy(
          step.firstField() + at,
          match.wrap(found, 0),
          at,
          columns.get(step.firstField() + at).type().heldAsLong());
    }
    return found != null ? JoinMatch.FOUND : JoinMatch.NONE;
  }

  /**
   * Maps the types that can be joined with each other, such as integers and decimals, to one kind.
   */
  private static Kind family(ColumnType type) {
    return switch (type.kind()) {
      case INT, LONG -> Kind.DECIMAL;
      case UUID -> Kind.STRING;
      default -> type.kind();
    };
  }
}
