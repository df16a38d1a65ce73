package io.urutau.source.postgres;

import static io.urutau.testing.TestDatabase.PASSWORD;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.plan.DatabaseUri;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WriteMode;
import io.urutau.source.AttachedTables;
import io.urutau.source.ChunkPlan;
import io.urutau.source.ChunkReader;
import io.urutau.source.ChunkSizing;
import io.urutau.source.FollowedTable;
import io.urutau.source.LogPosition;
import io.urutau.source.Source;
import io.urutau.source.SourceTable;
import io.urutau.source.postgres.spec.PostgresSettings;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import io.urutau.testing.TestDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A source with its tables attached, called in the order that the engine calls it. */
record PostgresSourceHarness(Source source, LogPosition start, List<SourceTable> tables) {
  static final ChunkSizing ONE_CHUNK = new ChunkSizing(0, 1);

  static Source sourceOf(TestDatabase database) {
    return sourceOf(database, database.uri(), null);
  }

  /** The slot has the database's name. */
  static Source sourceOf(TestDatabase database, String uri, String publication) {
    return new PostgresSource(
        new PostgresSettings(DatabaseUri.parse(uri), database.name(), publication), "shop");
  }

  static Source sourceOf(TestDatabase database, ReplicaIdentityMode mode, String snapshotUri) {
    return new PostgresSource(
        new PostgresSettings(
            DatabaseUri.parse(database.uri()),
            database.name(),
            null,
            snapshotUri == null ? null : DatabaseUri.parse(snapshotUri),
            mode,
            null,
            0),
        "shop");
  }

  /** A table of the public schema, which is appended to if it is given no key. */
  static TableRoute route(String table, String... key) {
    TableName name = new TableName("public", table);
    WriteMode mode = key.length == 0 ? WriteMode.APPEND : WriteMode.UPSERT;
    return new TableRoute(name, name, mode, List.of(key), List.of(), true, 1);
  }

  static PostgresSourceHarness attach(TestDatabase database, TableRoute... routes) {
    return attach(sourceOf(database), routes);
  }

  static PostgresSourceHarness attach(Source source, TableRoute... routes) {
    source.catalog().check(List.of(routes));
    AttachedTables attachedTables = source.log().attach(List.of(routes), false);
    keepOnly(source, routes);
    return new PostgresSourceHarness(source, attachedTables.position(), attachedTables.tables());
  }

  static void keepOnly(Source source, TableRoute... routes) {
    source
        .log()
        .detachOthers(Stream.of(routes).map(TableRoute::source).collect(Collectors.toSet()));
  }

  static int majorVersion(TestDatabase database) {
    return (int)
        database.query("SELECT current_setting('server_version_num')::int / 10000").get(0).get(0);
  }

  static void assertFails(Runnable call, ErrorCode code, String... phrases) {
    UrutauException failure = catchThrowableOfType(UrutauException.class, call::run);
    assertThat(failure).hasMessageContaining(code.id());
    for (String phrase : phrases) {
      assertThat(failure).hasMessageContaining(phrase);
    }
    assertThat(failure).hasMessageNotContaining(PASSWORD);
  }

  List<FollowedTable> followedFrom(LogPosition position) {
    return tables.stream().map(table -> new FollowedTable(table, position)).toList();
  }

  ChangeRecorder follow() {
    return follow(start);
  }

  ChangeRecorder follow(LogPosition from) {
    return new ChangeRecorder(this, source.log().openLog(from, followedFrom(from)));
  }

  void checkResume(LogPosition from) {
    source.log().checkResume(from, followedFrom(from));
  }

  /** The rows of the first table. */
  List<List<Object>> copy(ChunkSizing sizing) {
    try (ChunkReader reader = source.copier().orElseThrow().openChunkReader()) {
      return read(List.of(reader), source.copier().orElseThrow().planChunks(tables.get(0), sizing));
    }
  }

  List<List<Object>> read(List<ChunkReader> readers, ChunkPlan plan) {
    SourceTable table = tables.get(0);
    List<List<Object>> rows = new ArrayList<>();
    for (int chunk = 0; chunk < plan.chunks(); chunk++) {
      readers
          .get(chunk % readers.size())
          .read(table, plan, chunk, row -> rows.add(ChangeRecorder.values(table, row)));
    }
    return rows;
  }
}
