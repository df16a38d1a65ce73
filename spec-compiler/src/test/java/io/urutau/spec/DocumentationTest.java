package io.urutau.spec;

import static io.urutau.spec.Specs.compile;
import static org.assertj.core.api.Assertions.assertThat;

import io.urutau.spec.model.Key;
import io.urutau.spec.model.ListType;
import io.urutau.spec.model.Shape;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Named;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class DocumentationTest {
  private static final Path ROOT = Path.of("..");
  private static final Pattern BLOCK = Pattern.compile("(?ms)^ *```ya?ml\\R(.*?)^ *```");
  private static final Pattern VARIABLE = Pattern.compile("\\$\\{(\\w+)}");

  /** The blocks that have a {@code pipeline} key; the others are excerpts. */
  static List<Named<String>> examples() throws IOException {
    List<Named<String>> examples = new ArrayList<>();
    try (Stream<Path> top = Files.list(ROOT);
        Stream<Path> docs = Files.list(ROOT.resolve("docs"))) {
      for (Path page :
          Stream.concat(top, docs).filter(file -> file.toString().endsWith(".md")).toList()) {
        BLOCK
            .matcher(Files.readString(page))
            .results()
            .map(block -> block.group(1).stripTrailing().stripIndent())
            .filter(yaml -> yaml.lines().anyMatch(line -> line.startsWith("pipeline:")))
            .forEach(yaml -> examples.add(Named.of(page.toString(), yaml)));
      }
    }
    return examples;
  }

  @ParameterizedTest
  @MethodSource("examples")
  void everyCompleteExampleCompiles(String yaml) {
    Map<String, String> environment = new HashMap<>();
    VARIABLE.matcher(yaml).results().forEach(use -> environment.put(use.group(1), "example"));

    assertThat(compile(yaml, environment).routes()).isNotEmpty();
  }

  @Test
  void theReferenceNamesEveryKeyWithItsDefaultAndVariable() throws IOException {
    assertDocumented(PipelineKeys.SHAPE, Files.readString(ROOT.resolve("docs/spec.md")));
  }

  private static void assertDocumented(Shape shape, String page) {
    for (Key<?> key : shape.keys()) {
      if (key.type() instanceof Shape nested) {
        assertDocumented(nested, page);
      } else if (key.type() instanceof ListType<?> list && list.item() instanceof Shape nested) {
        assertDocumented(nested, page);
      } else {
        String row = key.defaultValue() == null ? "" : " | `" + key.defaultValue() + "` |";
        assertThat(page).contains(key.name() + "`" + row);
        if (key.variable() != null) {
          assertThat(page).contains(key.variable());
        }
      }
    }
  }
}
