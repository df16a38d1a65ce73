package io.urutau.pipeline;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Path;
import java.util.Collections;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.apache.iceberg.Table;
import org.apache.iceberg.catalog.TableIdentifier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ConsistentTagsTest {
  @TempDir Path folder;

  @Test
  void aTagNamesOneInstantThroughACrashAndATakeover() {
    try (TestPipeline mirror = new TestPipeline(SqlEngine.POSTGRES, folder)) {
      mirror.source.execute(
          "CREATE TABLE a (n int PRIMARY KEY)",
          "CREATE TABLE b (n int PRIMARY KEY)",
          "CREATE TABLE idle (n int PRIMARY KEY)");
      mirror.sinkKeys.put("consistentTags", Map.of("every", "1s", "keep", 3));
      mirror
          .table("a", "primaryKey: [n]")
          .table("b", "primaryKey: [n]")
          .table("idle", "primaryKey: [n]")
          .catchUp();
      Set<String> seen = commonTags(mirror);
      assertThat(seen).as("the tag of a run that ends when it has caught up").isNotEmpty();
      String first = Collections.min(seen);

      try (TestJob crashed = mirror.start()) {
        awaitTagUnderTraffic(mirror, crashed);
      }
      try (TestJob older = mirror.start()) {
        awaitTagUnderTraffic(mirror, older);
        try (TestJob newer = mirror.start()) {
          assertThatThrownBy(older::awaitEnd).hasMessageContaining("code=URU0034");
          awaitTagUnderTraffic(mirror, newer);
          // The runs that ended may have left the first tag as the newest that is known to be
          // complete.
          awaitTagUnderTraffic(mirror, newer);
        }
      }

      assertThat(tags(mirror, "a")).hasSize(3).doesNotContain(first);
      Table a = mirror.lake().table("a");
      Table b = mirror.lake().table("b");
      for (String tag : commonTags(mirror)) {
        assertThat(LakeReader.rows(a, a.snapshot(tag).snapshotId()))
            .isNotEmpty()
            .containsExactlyInAnyOrderElementsOf(LakeReader.rows(b, b.snapshot(tag).snapshotId()));
      }
      mirror
          .openCatalog()
          .loadTable(TableIdentifier.of("lake", "b"))
          .manageSnapshots()
          .removeTag(Collections.max(tags(mirror, "b")))
          .commit();
      assertThat(new InProcessCommands(mirror).expect(0, "status"))
          .contains("all streaming tables have is " + Collections.max(commonTags(mirror)));
    }
  }

  private static void awaitTagUnderTraffic(TestPipeline mirror, TestJob job) {
    Set<String> before = commonTags(mirror);
    job.awaitThat(
        () -> {
          mirror.source.execute(
              "WITH x AS (INSERT INTO a SELECT count(*) FROM a RETURNING n) INSERT INTO b SELECT n FROM x");
          assertThat(before.containsAll(commonTags(mirror))).isFalse();
        });
  }

  private static Set<String> commonTags(TestPipeline mirror) {
    Set<String> common = tags(mirror, "a");
    common.retainAll(tags(mirror, "b"));
    common.retainAll(tags(mirror, "idle"));
    return common;
  }

  private static Set<String> tags(TestPipeline mirror, String table) {
    return mirror.lake().table(table).refs().keySet().stream()
        .filter(name -> name.matches("at_\\d{8}_\\d{6}"))
        .collect(Collectors.toCollection(TreeSet::new));
  }
}
