package io.urutau.cli;

import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaField;
import io.urutau.error.ErrorCode;
import io.urutau.testing.cluster.ProductClasses;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CodesTest {
  private static final Path PAGE = Path.of("../../docs/codes.md");

  @Test
  void everyDeclaredCodeIsListedUnderANumberOfItsOwn() {
    Class<?>[] holders =
        ProductClasses.ALL.stream()
            .flatMap(type -> type.getFields().stream())
            .filter(field -> field.getRawType().isEquivalentTo(ErrorCode.class))
            .map(JavaField::getOwner)
            .distinct()
            .map(type -> type.reflect())
            .toArray(Class<?>[]::new);

    assertThat(CodeCatalog.list())
        .containsExactlyInAnyOrderElementsOf(ErrorCode.declaredIn(holders))
        .allSatisfy(code -> assertThat(code.cause()).endsWith(".").doesNotContain("{"))
        .map(ErrorCode::number)
        .doesNotHaveDuplicates();
  }

  @ParameterizedTest
  @ValueSource(strings = {"URU0059", "SQL0059", "59", "code=uru0059"})
  void onlyTheNumberCounts(String name) {
    assertThat(CommandInvocation.of("explain", name).endedWith(0))
        .contains(
            "URU0059",
            "worker_id, metadata, worker, owner",
            "Cause",
            "SELECT key, value FROM",
            "Fix");
  }

  @Test
  void aCodeSaysWhomItConcerns() {
    assertThat(CommandInvocation.of("explain", "17").endedWith(0))
        .contains("the table fails")
        .containsPattern("Scope +one value, row or message");
    assertThat(CommandInvocation.of("explain", "34").endedWith(0))
        .containsPattern("Scope +the pipeline");
  }

  @Test
  void anUnknownCodeIsBadUsage() {
    assertThat(CommandInvocation.of("explain", "9999").endedWith(2))
        .contains("there is no code \"9999\"");
  }

  @Test
  void thePageIsMadeFromTheDeclarations() throws IOException {
    StringBuilder page =
        new StringBuilder(
            """
        # Codes

        Every warning and error has a code that never changes, and `urutau explain CODE` prints its entry. A name in braces is a
        field. Within a run, each event also has the fields `worker` and `owner`. For where to start, see
        [Troubleshooting](troubleshooting.md).

        The scope is the least that a code concerns. An error of a row or a table [fails only that table](table-failures.md), unless
        the spec has `onTableError: stop`, or it shows a mistake in the spec at the table's first start.

        <!-- Made from the declarations by: scripts/test job/app -Dtest=CodesTest -DwriteCodes -->
        """);
    for (ErrorCode code : CodeCatalog.list()) {
      page.append(
          "\n## %s\n\n    %s\n\n- **Level:** %s.\n- **Scope:** %s.\n- **Cause:** %s\n- **Fix:** %s.\n"
              .formatted(
                  code.id(),
                  code.message(),
                  CodeCatalog.kind(code),
                  CodeCatalog.scope(code),
                  plain(code.cause()),
                  plain(code.fix())));
    }
    if (System.getProperty("writeCodes") != null) {
      Files.writeString(PAGE, page);
    }
    assertThat(PAGE).usingCharset(StandardCharsets.UTF_8).hasContent(page.toString());
  }

  private static String plain(String text) {
    return text.replaceAll("[*$]", "\\\\$0");
  }
}
