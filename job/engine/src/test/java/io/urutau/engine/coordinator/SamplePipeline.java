package io.urutau.engine.coordinator;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.urutau.engine.protocol.TableAssignment;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.DiscoveredTable;
import io.urutau.plan.NamePattern;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.PollingSettings;
import io.urutau.plan.RowFilter;
import io.urutau.plan.SourcePlan;
import io.urutau.plan.TableInput;
import io.urutau.plan.TableName;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TablePolicies;
import io.urutau.plan.TablePolicies.Bootstrap;
import io.urutau.plan.TableRoute;
import io.urutau.plan.TableSelection;
import io.urutau.plan.WildcardEntry;
import io.urutau.plan.WildcardRules;
import io.urutau.plan.WriteMode;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.TableSchema;
import io.urutau.sink.StoredTable;
import io.urutau.sink.TargetLookup;
import io.urutau.source.LogPosition;
import io.urutau.source.NumberedPosition;
import io.urutau.source.SourceTable;
import io.urutau.state.CopyState;
import io.urutau.state.PipelineRecord;
import io.urutau.state.RecopyRequest;
import io.urutau.state.StoredPosition;
import io.urutau.state.TableContents;
import io.urutau.state.TableState;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;

/** Routes, plans and stored state for the coordinator's tests. Positions are plain numbers. */
final class SamplePipeline {
  static final TableName SOURCE = new TableName("shop", "orders");
  static final TableName TARGET = new TableName("lake", "orders");
  static final TableSchema KEYED_SCHEMA =
      new TableSchema(
          List.of(
              new Column(1, "id", ColumnType.of(ColumnType.Kind.LONG)),
              new Column(2, "note", ColumnType.of(ColumnType.Kind.STRING))),
          List.of(0));
  static final TableRoute UPSERT =
      new TableRoute(SOURCE, TARGET, WriteMode.UPSERT, List.of("id"), List.of(), true, 1);
  static final TableRoute APPEND =
      new TableRoute(SOURCE, TARGET, WriteMode.APPEND, List.of(), List.of(), true, 1);

  /** The sequence number of every state that this class makes. */
  static final long SEQUENCE = 5;

  private SamplePipeline() {}

  static LogPosition at(long number) {
    return new NumberedPosition(number);
  }

  /** Returns the route of another keyed table of the same schema. */
  static TableRoute upsertOf(String table) {
    return new TableRoute(
        new TableName("shop", table),
        new TableName("lake", table),
        WriteMode.UPSERT,
        List.of("id"),
        List.of(),
        true,
        1);
  }

  static TableGeneration generation(int table) {
    return new TableGeneration(table, 1);
  }

  /** Returns the assignment of a table whose state is stored, and that goes on from there. */
  static TableAssignment assignment(
      int table, TableRoute route, StoredTable stored, long from, long mark) {
    return new TableAssignment(
        generation(table),
        "author",
        route,
        stored,
        Long.toString(from),
        Long.toString(mark),
        false,
        stored.state().followed());
  }

  /** Returns the route with {@code recopy: manual}. */
  static TableRoute manual(TableRoute route) {
    return with(route, false, Bootstrap.SNAPSHOT, null, route.input());
  }

  static TableRoute bootstrapped(TableRoute route, Bootstrap bootstrap, String startAt) {
    return with(route, true, bootstrap, startAt, route.input());
  }

  static TableRoute polled(TableRoute route) {
    return with(
        route,
        true,
        Bootstrap.SNAPSHOT,
        null,
        new TableInput(List.of(), new PollingSettings("id", Duration.ofMinutes(1)), List.of()));
  }

  /** Returns the route with a filter, which changes its declaration. */
  static TableRoute filtered(TableRoute route) {
    return route.with(
        route
            .selection()
            .filteredBy(new RowFilter.Where("note", RowFilter.Operator.IS_NULL, List.of())));
  }

  static PipelinePlan plan(List<TableRoute> routes, WildcardEntry... wildcards) {
    return new PipelinePlan(
        "shop",
        new SourcePlan("fake", () -> "a fake source"),
        null,
        routes,
        Duration.ofSeconds(10),
        new WildcardRules(List.of(wildcards), List.of(), List.of()));
  }

  /** Returns an entry for all tables of a schema, which appends those that have no key. */
  static WildcardEntry wildcard(String namespace, String... columnExclude) {
    TableSelection selection =
        new TableSelection(List.of(), List.of(columnExclude), null, Map.of(), false, null);
    return new WildcardEntry(
        new TablePattern(NamePattern.exactly(namespace), NamePattern.ANY),
        UPSERT.with(selection),
        APPEND.with(selection));
  }

  static TableSchema schemaOf(TableRoute route) {
    return route.primaryKey().isEmpty()
        ? new TableSchema(KEYED_SCHEMA.columns(), List.of())
        : KEYED_SCHEMA;
  }

  static TableContents contents(TableRoute route, long position) {
    return new TableContents(
        StoredPosition.of(at(position)),
        new SourceTable(route.source(), schemaOf(route), "{}"),
        route.declaration());
  }

  /** Returns the state of a target whose rows are published at this position. */
  static TableState published(TableRoute route, long position) {
    return new TableState("shop", SEQUENCE, "earlier", contents(route, position), null);
  }

  /**
   * Returns the state of a target that is being copied, and has the {@code old} rows unless they
   * are null.
   */
  static TableState copying(TableRoute route, TableContents old, long position) {
    return new TableState(
        "shop", SEQUENCE, "earlier", old, CopyState.begin(contents(route, position)));
  }

  static TargetLookup.Managed managed(TableState state) {
    return new TargetLookup.Managed(
        new StoredTable(state, state.published() == null ? null : "snapshot"));
  }

  /** Returns a pipeline record that lists these tables as complete through the position. */
  static PipelineRecord recordAt(long position, TableRoute... routes) {
    Map<String, PipelineRecord.RecordedTable> tables = new TreeMap<>();
    for (TableRoute route : routes) {
      tables.put(
          route.target().toString(),
          new PipelineRecord.RecordedTable(
              SEQUENCE, "snapshot", new DiscoveredTable(route.source(), route.primaryKey())));
    }
    return new PipelineRecord(
        1,
        "earlier",
        List.of(),
        Instant.EPOCH,
        new PipelineRecord.RecordedProgress(
            StoredPosition.of(at(position)), Instant.EPOCH, tables));
  }

  static PipelineRecord withRequest(PipelineRecord record, RecopyRequest request) {
    return record.withRecopies(Map.of(TARGET.toString(), request));
  }

  static void assertFails(ThrowingCallable action, ErrorCode code, String... phrases) {
    String[] expected =
        Stream.concat(Stream.of(code.id()), Stream.of(phrases)).toArray(String[]::new);
    assertThatThrownBy(action)
        .isInstanceOf(UrutauException.class)
        .hasMessageContainingAll(expected);
  }

  private static TableRoute with(
      TableRoute route, boolean autoRecopy, Bootstrap bootstrap, String startAt, TableInput input) {
    TablePolicies policies =
        new TablePolicies(
            autoRecopy,
            true,
            false,
            true,
            route.policies().onTruncate(),
            bootstrap,
            startAt,
            false,
            List.of());
    return new TableRoute(
        route.source(),
        route.target(),
        route.writeMode(),
        route.primaryKey(),
        List.of(),
        true,
        1,
        route.selection(),
        List.of(),
        policies,
        input);
  }
}
