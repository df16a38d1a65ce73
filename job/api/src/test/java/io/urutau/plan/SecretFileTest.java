package io.urutau.plan;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class SecretFileTest {
  private static final String SECRET = " hunter ü\t2 ";

  @TempDir Path folder;

  @ParameterizedTest
  @ValueSource(strings = {"%s", "%s\n", "%s\r\n", "%s\n\n", "\uFEFF%s\r\n"})
  void readsTheFileAsEditorsSaveIt(String form) throws IOException {
    assertThat(holding(form.formatted(SECRET).getBytes(StandardCharsets.UTF_8)).read())
        .isEqualTo(new Secret(SECRET));
  }

  @Test
  void saysWhatIsWrongWithoutQuotingTheFile() throws IOException {
    assertUnusable(new SecretFile(folder.resolve("none").toString(), "key"), "does not exist");
    assertUnusable(new SecretFile(folder.toString(), "key"), "is a folder");
    assertUnusable(holding("\n".getBytes(StandardCharsets.UTF_8)), "is empty");
    assertUnusable(
        holding("hunter\nhunter".getBytes(StandardCharsets.UTF_8)), "more than one line");
    assertUnusable(holding(SECRET.getBytes(StandardCharsets.ISO_8859_1)), "not text in UTF-8");
    assertUnusable(holding("hunter".getBytes(StandardCharsets.UTF_16LE)), "not text in UTF-8");
    assertUnusable(
        holding("\uFEFFhunter".getBytes(StandardCharsets.UTF_16LE)), "not text in UTF-8");
    assertUnusable(
        holding("hunter".repeat(20_000).getBytes(StandardCharsets.UTF_8)), "larger than 64Ki");
  }

  private static void assertUnusable(SecretFile file, String problem) {
    assertThatThrownBy(file::read)
        .hasMessageContainingAll(SecretFile.UNUSABLE.id(), file.path(), problem)
        .hasMessageNotContaining("hunter");
  }

  private SecretFile holding(byte[] bytes) throws IOException {
    return new SecretFile(Files.write(folder.resolve("secret"), bytes).toString(), "key");
  }
}
