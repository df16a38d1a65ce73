package io.urutau.engine.transform;

import io.urutau.logging.Log;
import io.urutau.metrics.Metric;
import io.urutau.metrics.MetricSample;
import io.urutau.plan.MetadataColumn;
import io.urutau.plan.TableRoute;
import io.urutau.row.ColumnType;
import io.urutau.row.KeyProjection;
import io.urutau.row.Row;
import io.urutau.row.RowBuilder;
import io.urutau.row.RowLimit;
import io.urutau.row.TableSchema;
import io.urutau.source.MessageInfo;
import io.urutau.state.TableContents;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Converts one table's source rows to its target's schema, and refuses a row that does not fit.
 * Most rows need no change, and are not copied. Only one thread may use it.
 */
public final class RowTransformer {
  private static final Log LOG = Log.of(RowTransformer.class);

  private final TableRoute route;
  private final TableSchema source;
  private final TableSchema target;
  private final RowOrigin origin;
  private final boolean sameSchema;
  private final int opField;
  private final int seqField;
  private final LosslessConversions.ValueConversion[] conversions;
  private final RowBuilder builder = new RowBuilder();
  private final KeyProjection keys;
  private final Consumer<BadValue> onBadValue;
  private final List<BadValue> badValues = new ArrayList<>();
  private final Map<Replacement, Long> replaced = new LinkedHashMap<>();

  private record Replacement(String column, String label, String reason) {}

  /** Makes a transformer that refuses a bad value, unless the spec has it become null. */
  public RowTransformer(TableRoute route, TableContents contents, RowOrigin origin) {
    this(route, contents, origin, refusingUnlessNulled(route, value -> {}));
  }

  /**
   * {@code onBadValue} gets each value outside the key that does not fit. If it returns normally,
   * the value becomes null. A bad key is always refused.
   */
  public RowTransformer(
      TableRoute route, TableContents contents, RowOrigin origin, Consumer<BadValue> onBadValue) {
    this.onBadValue = onBadValue;
    this.route = route;
    this.source = contents.source().schema();
    this.target = contents.schema();
    this.origin = origin;
    sameSchema = source.equals(target) && route.selection().casts().isEmpty();
    opField = AppendChangeColumns.field(target, AppendChangeColumns.OP_ID);
    seqField = AppendChangeColumns.seqField(target);
    keys = new KeyProjection(target);
    conversions = new LosslessConversions.ValueConversion[source.columns().size()];
    Arrays.setAll(
        conversions,
        field ->
            LosslessConversions.of(
                    source.columns().get(field).type(),
                    target.columns().get(field).type(),
                    route.selection().casts().get(source.columns().get(field).name()))
                .orElseThrow());
  }

  /** Refuses a bad value, or gives it to {@code onNulled} if the spec has it become null. */
  public static Consumer<BadValue> refusingUnlessNulled(
      TableRoute route, Consumer<BadValue> onNulled) {
    if (route.policies().nullBadValues()) {
      return onNulled;
    }

    return value -> {
      throw value.refusal().error();
    };
  }

  /**
   * Returns the target's row, which is valid until the next call. Only a row of an upsert table can
   * have unchanged fields.
   *
   * @param operation "insert", "update" or "delete"
   */
  public Row transform(Row row, String operation) {
    RowLimit.check(route.source(), source, row);
    if (sameSchema && row.isComplete()) {
      return row;
    }
    builder.begin(target.columns().size());
    badValues.clear();
    for (int field = 0; field < conversions.length; field++) {
      convert(row, field);
    }
    // These wait until here, because the row is refused as a whole if its key is bad.
    badValues.forEach(onBadValue);
    badValues.clear();

    for (int i = 0; i < route.metadata().size(); i++) {
      setMetadata(conversions.length + i, route.metadata().get(i).from(), operation);
    }
    if (opField >= 0) {
      builder.setString(opField, operation);
    }
    if (seqField >= 0) {
      builder.setLong(seqField, origin.nextSeq());
    }
    return builder.takeRow();
  }

  /** The key of a row that {@link #transform} returned. It is valid until the next call. */
  public Row key(Row transformed) {
    Row key = keys.of(transformed);
    for (int i = 0; i < key.fields(); i++) {
      if (key.isNull(i)) {
        throw TransformCodes.KEY_MISSING.error(
            route.source(), target.keyColumns().get(i).name(), route.target());
      }
    }
    return key;
  }

  /** The target's key for a source row. Fields outside the key are ignored. */
  public Row keyOfSource(Row row) {
    if (sameSchema && row.isComplete()) {
      return key(row);
    }
    builder.begin(target.columns().size());
    source.key().forEach(field -> convert(row, field));
    return key(builder.row());
  }

  /** Converts only the given fields, and leaves the others null. Empty if one does not fit. */
  public Optional<Row> transformFields(Row row, List<Integer> fields) {
    builder.begin(target.columns().size());
    for (int field : fields) {
      if (row.isUnfit(field)
          || (!row.isNull(field) && !conversions[field].apply(row, field, builder))) {
        return Optional.empty();
      }
    }
    return Optional.of(builder.row());
  }

  /** Logs and counts the values that were replaced since the last call. */
  public void reportReplaced(Consumer<MetricSample> metrics) {
    replaced.forEach(
        (what, count) -> {
          LOG.event(
              TransformCodes.VALUES_REPLACED.event(
                  what.column(), route.source(), count, what.reason()));
          metrics.accept(
              Metric.VALUES_REPLACED.sample(
                  count.doubleValue(), route.target(), what.column(), what.label()));
        });
    replaced.clear();
  }

  private void convert(Row row, int field) {
    if (row.isReplaced(field)) {
      // In a key, the substitute date could collide with the key of another row.
      if (source.key().contains(field)) {
        refuse(row, field, "an infinite or zero date in its key");
      }
      countReplaced(
          field, "no_equal", "are infinite or zero dates, which the target cannot represent");
    }
    if (row.isUnchanged(field)) {
      if (route.delivery().everyChange() || source.key().contains(field)) {
        throw TransformCodes.VALUE_NOT_SENT.error(
            route.source(), BadValue.describeKey(source, row, origin), name(field), route.target());
      }
      builder.setUnchanged(field);
    } else if (row.isUnfit(field)) {
      refuse(row, field, row.unfitKind(field));
    } else if (!row.isNull(field) && !conversions[field].apply(row, field, builder)) {
      refuse(row, field, "a value");
    }
  }

  private void refuse(Row row, int field, String what) {
    ColumnType own = source.columns().get(field).type();
    ColumnType inTarget = target.columns().get(field).type();
    // A time that is stored as text must still be a time, so the message names that type.
    ColumnType type = TextForms.isFormOf(own, inTarget) ? own : inTarget;
    BadValue value = new BadValue(route.source(), source, row, field, what, type, origin);
    if (source.key().contains(field)) {
      throw value.refusal().error();
    }

    badValues.add(value);
    if (route.policies().nullBadValues()) {
      countReplaced(field, "bad_value", "do not fit the type " + type + " and became null");
    }
  }

  private void setMetadata(int field, MetadataColumn.Origin column, String operation) {
    switch (column) {
      case OP -> builder.setString(field, operation);
      case PHASE -> builder.setString(field, origin.phase());
      case POSITION -> builder.setString(field, origin.position());
      case SOURCE_TABLE, STREAM -> builder.setString(field, route.source().toString());
      case COMMIT_TS -> origin.commitTime().ifPresent(time -> builder.setTime(field, time));
      case INGEST_TS -> builder.setTime(field, Instant.now());
      case SHARD -> origin.message().ifPresent(message -> setNumber(field, message.shard()));
      case SEQUENCE -> origin.message().ifPresent(message -> setNumber(field, message.sequence()));
      case MSG_TS ->
          origin
              .message()
              .flatMap(MessageInfo::time)
              .ifPresent(time -> builder.setTime(field, time));
      case MSG_KEY ->
          origin
              .message()
              .flatMap(MessageInfo::key)
              .ifPresent(key -> builder.setString(field, key));
      case HEADERS ->
          origin
              .message()
              .flatMap(MessageInfo::headers)
              .ifPresent(json -> builder.setString(field, json));
    }
  }

  private void setNumber(int field, long value) {
    if (target.columns().get(field).type().heldAsLong()) {
      builder.setLong(field, value);
    } else {
      builder.setString(field, Long.toString(value));
    }
  }

  private void countReplaced(int field, String label, String reason) {
    replaced.merge(new Replacement(name(field), label, reason), 1L, Long::sum);
  }

  private String name(int field) {
    return source.columns().get(field).name();
  }
}
