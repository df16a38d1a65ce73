package io.urutau.operator;

import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Finds Urutau's own error in what Flink or Kubernetes reports of a failure. */
final class CodedLine {
  private static final Pattern CODED = Pattern.compile("code=URU\\d{4} .*");

  private CodedLine() {}

  /** Returns each line that has a code, from the code on. */
  static List<String> allIn(String text) {
    return CODED.matcher(text).results().map(MatchResult::group).toList();
  }
}
