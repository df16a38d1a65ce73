package io.urutau.engine.coordinator;

import static io.urutau.engine.coordinator.SamplePipeline.APPEND;
import static io.urutau.engine.coordinator.SamplePipeline.SOURCE;
import static io.urutau.engine.coordinator.SamplePipeline.TARGET;
import static io.urutau.engine.coordinator.SamplePipeline.UPSERT;
import static io.urutau.engine.coordinator.SamplePipeline.managed;
import static io.urutau.engine.coordinator.SamplePipeline.plan;
import static io.urutau.engine.coordinator.SamplePipeline.published;
import static io.urutau.engine.coordinator.SamplePipeline.recordAt;
import static io.urutau.engine.coordinator.SamplePipeline.wildcard;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.engine.EngineCodes;
import io.urutau.engine.transform.TransformCodes;
import io.urutau.error.CodedEvent;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TableName;
import io.urutau.plan.TableRoute;
import java.util.List;
import org.junit.jupiter.api.Test;

class MatchedTablesTest {
  private static final TableName CLICKS = new TableName("shop", "clicks");
  private static final PipelinePlan ALL_OF_SHOP = plan(List.of(), wildcard("shop"));

  private final FakeSource source = FakeSource.database();
  private final FakeSink sink = new FakeSink();

  @Test
  void namedTablesComeFirstAndMatchesFollowByNameWithAModeThatFitsTheirKey() {
    source
        .withTable(new TableName("shop", "users"), "id")
        .withTable(SOURCE, "id")
        .withTable(CLICKS)
        .withTable(new TableName("hr", "staff"), "id");

    MatchedTables tables = MatchedTables.of(plan(List.of(APPEND), wildcard("shop")), source);

    assertThat(describe(tables.routes()))
        .containsExactly("lake.orders append", "lake.clicks append", "lake.users upsert");
    assertThat(tables.warnings()).isEmpty();
  }

  @Test
  void aDroppedMatchStaysWhileTheRecordListsIt() {
    MatchedTables tables = MatchedTables.of(ALL_OF_SHOP, source, sink, recordAt(50, UPSERT));

    assertThat(describe(tables.routes())).containsExactly("lake.orders upsert");
    assertThat(tables.existing()).isEmpty();
    assertThat(MatchedTables.of(ALL_OF_SHOP, source, sink, recordAt(50)).routes()).isEmpty();
  }

  @Test
  void ofTwoMatchesWithOneTargetOnlyTheOneThatHasItGetsIt() {
    TableName rival = new TableName("outlet", "orders");
    source.withTable(SOURCE, "id").withTable(rival, "id").withTable(CLICKS);
    PipelinePlan both = plan(List.of(), wildcard("shop"), wildcard("outlet"));

    MatchedTables first = MatchedTables.of(both, source);
    assertThat(describe(first.routes())).containsExactly("lake.clicks append");
    assertThat(first.clashes()).containsOnlyKeys(SOURCE, rival);
    assertThat(first.clashes().get(rival))
        .hasMessageContainingAll(EngineCodes.SHARED_TARGET.id(), "shop.orders", "outlet.orders");

    MatchedTables later = MatchedTables.of(both, source, sink, recordAt(50, UPSERT));
    assertThat(later.routes())
        .extracting(TableRoute::source)
        .containsExactlyInAnyOrder(SOURCE, CLICKS);
    assertThat(later.clashes()).containsOnlyKeys(rival);
  }

  @Test
  void aMatchThatItsEntryRulesOutIsLeftOutWithAWarning() {
    source.withTable(SOURCE, "id").withTable(CLICKS);

    MatchedTables tables = MatchedTables.of(plan(List.of(), wildcard("shop", "id")), source);

    assertThat(describe(tables.routes())).containsExactly("lake.clicks append");
    assertThat(tables.warnings())
        .extracting(CodedEvent::code)
        .containsExactly(EngineCodes.MATCH_SKIPPED);
  }

  @Test
  void anUpsertTargetWhoseSourceLostItsKeyIsRefused() {
    source.withTable(SOURCE);
    sink.targets.put(TARGET, managed(published(UPSERT, 50)));

    MatchedTables tables = MatchedTables.of(ALL_OF_SHOP, source, sink, recordAt(50, UPSERT));

    assertThat(tables.routes()).isEmpty();
    assertThat(List.copyOf(tables.refusals().values()).get(0))
        .hasMessageContainingAll(TransformCodes.KEY_LOST.id(), "lake.orders");
  }

  @Test
  void anAppendTargetWhoseSourceGainedAKeyStaysAnAppendTable() {
    source.withTable(SOURCE, "id");
    sink.targets.put(TARGET, managed(published(APPEND, 50)));

    MatchedTables tables = MatchedTables.of(ALL_OF_SHOP, source, sink, recordAt(50, APPEND));

    assertThat(describe(tables.routes())).containsExactly("lake.orders append");
    assertThat(tables.warnings())
        .extracting(CodedEvent::code)
        .containsExactly(TransformCodes.STAYS_APPEND);
  }

  @Test
  void theRecordAloneGivesTheMatchesThatTheSpecStillHas() {
    assertThat(describe(MatchedTables.recorded(ALL_OF_SHOP, recordAt(50, UPSERT))))
        .containsExactly("lake.orders upsert");
    assertThat(MatchedTables.recorded(plan(List.of(), wildcard("hr")), recordAt(50, UPSERT)))
        .isEmpty();
    assertThat(
            MatchedTables.recorded(plan(List.of(APPEND), wildcard("shop")), recordAt(50, APPEND)))
        .containsExactly(APPEND);
  }

  private static List<String> describe(List<TableRoute> routes) {
    return routes.stream().map(route -> route.target() + " " + route.writeMode()).toList();
  }
}
