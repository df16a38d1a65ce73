package io.urutau.spec;

import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.plan.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PluginTest {
  @Test
  void aPluginGetsItsOwnSettingsUnjudged(@TempDir Path folder) throws IOException {
    Path file =
        Files.writeString(
            folder.resolve("pipeline.yaml"),
            """
        pipeline: shop
        source: {kind: db2, uri: 'db2://ann:hunter@db:50000/shop?speed=high'}
        sink: {type: files, uri: anything, namespace: lake, properties: {type: 3}}
        tables: [{source: shop.orders, primaryKey: [id]}]
        """);

    Plan plan =
        new SpecCompiler(new Drivers(Set.of("db2"), Set.of("files")), Map.of()).compile(file);

    assertThat(plan.source().uri().parameters()).isEqualTo(Map.of("speed", "high"));
    assertThat(plan.sink().uri().reveal()).isEqualTo("anything");
    assertThat(plan.sink().properties().get("type").reveal()).isEqualTo("3");
  }
}
