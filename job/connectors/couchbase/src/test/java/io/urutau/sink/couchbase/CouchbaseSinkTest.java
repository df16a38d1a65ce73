package io.urutau.sink.couchbase;

import static io.urutau.sink.TestRows.column;
import static io.urutau.sink.TestRows.row;
import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import io.urutau.plan.Secret;
import io.urutau.plan.SinkPlan;
import io.urutau.plan.TableName;
import io.urutau.row.Column;
import io.urutau.row.ColumnType;
import io.urutau.row.ColumnType.Kind;
import io.urutau.row.TableSchema;
import io.urutau.sink.LogSegment;
import io.urutau.sink.SinkCodes;
import io.urutau.sink.SinkContract;
import io.urutau.sink.SinkHarness;
import io.urutau.sink.TableCommit;
import io.urutau.sink.TestRows;
import java.math.BigDecimal;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class CouchbaseSinkTest extends SinkContract {
  static final TableName TARGET = new TableName("shop", "orders");

  private final String bucket = UUID.randomUUID().toString();
  final MockedStore store = MockedStore.of(bucket);

  boolean atomic() {
    return false;
  }

  @Override
  protected SinkPlan plan() {
    return new SinkPlan(
        "couchbase", bucket, new CouchbaseSettings("", bucket, "", new Secret(""), atomic()));
  }

  @Override
  protected TableName target() {
    return TARGET;
  }

  @Override
  protected Set<Ability> lacks() {
    return Set.of(Ability.RENAME);
  }

  @Override
  protected boolean dropTarget(TableName target) {
    store.drop(target);
    return true;
  }

  @Override
  protected boolean hidesCopies() {
    return false;
  }

  @Test
  void aDocumentHasExactValuesUnderItsKeyAndItsMetadataApart() {
    TableSchema schema =
        new TableSchema(
            List.of(
                column(1, "id", Kind.LONG),
                column(2, "code", Kind.STRING),
                new Column(3, "total", ColumnType.decimal(38, 2)),
                column(4, "ratio", Kind.FLOAT),
                column(-1, "op", Kind.STRING)),
            List.of(1, 0));
    BigDecimal total = new BigDecimal("9".repeat(36) + ".10");
    try (SinkHarness run = run(schema).copy(List.of())) {
      run.change(List.of(row(Long.MAX_VALUE, "a\"b", total, 0.1f, "insert")), List.of());

      Map<String, JsonNode> documents = store.read(TARGET);
      assertThat(documents.get("[\"a\\\"b\",9223372036854775807]"))
          .hasToString(
              "{\"id\":9223372036854775807,\"code\":\"a\\\"b\",\"total\":\""
                  + total
                  + "\",\"ratio\":0.1,\"_urutau\":{\"op\":\"insert\",\"$commit\":3}}");
      assertThat(documents.get("_urutau::position").get("position").asText()).isEqualTo("0/3");
      assertThat(store.read(DocumentStore.DEFAULT)).isEmpty();
    }
  }

  @Test
  void anIdOrADocumentPastTheLimitIsRefusedWithThePositionUnmoved() {
    try (SinkHarness run =
        run(new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of(1))).copy(List.of())) {
      assertThat(
              SinkHarness.failure(
                  CouchbaseCodes.TOO_LARGE,
                  () -> run.change(List.of(row(1L, "é".repeat(122))), List.of())))
          .contains("shop.orders", "[\"éé", "an id of 248 bytes");
      run.schema = TestRows.ID_AND_TEXT;
      run.copy(List.of());
      assertThat(
              SinkHarness.failure(
                  CouchbaseCodes.TOO_LARGE,
                  () -> run.change(List.of(row(7L, "\0".repeat(4 << 20))), List.of())))
          .contains("at key [7]", "a document of");

      assertThat(store.read(TARGET).get("_urutau::position").get("position").asText())
          .isEqualTo("0/4");
    }
  }

  @Test
  void theNextRunCompletesACommitThatWasCutOffAndOnlyThenMovesThePosition() {
    TableSchema keyless = new TableSchema(TestRows.ID_AND_TEXT.columns(), List.of());
    try (SinkHarness run = run(keyless).copy(List.of(row(0L, "truncated")));
        SinkHarness next = run(keyless)) {
      List<LogSegment> segments =
          List.of(run.segment(List.of(row(1L, "a"), row(1L, "a"), row(2L, "b")), List.of()));
      store.interrupt(documents -> documents.size() == 3);
      SinkHarness.failure(
          CouchbaseCodes.UNAVAILABLE,
          () ->
              run.commit(
                  new TableCommit(
                      List.of(),
                      true,
                      segments,
                      List.of(),
                      run.next(List.of(), segments, false).next())));
      assertThat(store.read(TARGET).get("_urutau::position").get("position").asText())
          .isEqualTo("0/2");

      store.interrupt(documents -> false);
      assertThat(next.resume().scan())
          .containsExactlyInAnyOrder(row(1L, "a"), row(1L, "a"), row(2L, "b"));
      assertThat(store.read(TARGET).get("_urutau::position").get("position").asText())
          .isEqualTo("0/3");
    }
  }

  @Test
  void aRunThatStallsBeforeItsWriteDoesNotUndoTheNextRuns() {
    try (SinkHarness old = run(TestRows.ID_AND_TEXT).copy(List.of(row(1L, "first")));
        SinkHarness next = run(TestRows.ID_AND_TEXT)) {
      List<LogSegment> segments = List.of(old.segment(List.of(row(1L, "late")), List.of()));
      store.interrupt(
          documents -> {
            if (documents.stream()
                .anyMatch(each -> each.id().equals("[1]") && each.content() != null)) {
              store.interrupt(later -> false);
              next.resume().change(List.of(row(1L, "newest")), List.of());
            }
            return false;
          });

      SinkHarness.failure(
          SinkCodes.MOVED,
          () ->
              old.commit(
                  new TableCommit(
                      List.of(),
                      true,
                      segments,
                      List.of(),
                      old.next(List.of(), segments, false).next())));
      assertThat(next.scan()).containsExactly(row(1L, "newest"));
    }
  }

  @Test
  void largeDocumentsAreReadAFewAtATime() {
    List<List<Object>> rows =
        LongStream.range(0, 40).mapToObj(id -> row(id, "x".repeat(500_000))).toList();
    try (SinkHarness run = run(TestRows.ID_AND_TEXT).copy(rows)) {
      run.change(rows.stream().map(row -> row(row.get(0), TestRows.UNCHANGED)).toList(), List.of());

      assertThat(Set.copyOf(run.scan()).equals(Set.copyOf(rows))).isTrue();
      assertThat(store.maxBytesRead()).isLessThanOrEqualTo(DocumentEditPlanner.BYTES_PER_PAGE);
    }
  }

  @Test
  void aWidenedFloatKeepsItsValue() {
    try (SinkHarness run =
        run(TestRows.schema(column(1, "id", Kind.LONG), column(2, "x", Kind.FLOAT)))
            .copy(List.of(row(1L, 0.1f)))) {
      run.schema = TestRows.schema(column(1, "id", Kind.LONG), column(2, "x", Kind.DOUBLE));
      run.change(List.of(), List.of());
      assertThat(run.scan()).containsExactly(row(1L, (double) 0.1f));
    }
  }

  @Test
  void aWidenedFloatKeyNeedsACopySinceItsIdsChange() {
    Column text = column(2, "text", Kind.STRING);
    try (SinkHarness run =
        run(TestRows.schema(column(1, "id", Kind.FLOAT), text)).copy(List.of(row(0.1f, "old")))) {
      run.schema = TestRows.schema(column(1, "id", Kind.DOUBLE), text);
      List<List<Object>> rows = List.of(row((double) 0.1f, "new"));

      SinkHarness.failure(SinkCodes.NEEDS_COPY, () -> run.change(rows, List.of()));
      assertThat(run.look().copy(rows).scan()).isEqualTo(rows);
    }
  }

  @Test
  void documentsOfOthersAreRefused() {
    store.create(TARGET);
    store.write(TARGET, List.of(DocumentStore.Document.absent("theirs").with(new byte[] {'1'})));
    try (SinkHarness run = run(TestRows.ID_AND_TEXT)) {
      SinkHarness.failure(SinkCodes.FOREIGN_ROWS, run::look);
    }
  }
}
