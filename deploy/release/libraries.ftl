<#-- The end of the archive's NOTICE: each library, with the licences that its POM declares. -->

Bundled libraries
-----------------
<#list dependencyMap as entry>
<#assign library = entry.getKey()>

${library.groupId}:${library.artifactId}:${library.version}
<#list library.licenses as licence>
    ${licence.name}<#if licence.url??> (${licence.url})</#if>
</#list>
</#list>
