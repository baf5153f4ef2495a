<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:assent:feed:{{ feed.channel.id }}</id>
  <title>{{ feed.org.name }}</title>
  <author><name>{{ feed.org.name }}</name></author>
  <updated>{{ "{:.0}"|format(updated) }}</updated>
  <link rel="self" type="application/atom+xml" href="{{ feed.address }}/atom.xml"/>
  <link rel="alternate" type="text/html" href="{{ feed.address }}"/>
{%- for entry in entries %}
  <entry>
    <id>urn:assent:post:{{ entry.id }}</id>
    <title type="text">{{ entry.title }}</title>
    <published>{{ "{:.0}"|format(entry.at) }}</published>
    <updated>{{ "{:.0}"|format(entry.at) }}</updated>
    <link rel="alternate" type="text/html" href="{{ entry.address }}"/>
    <content type="html">{{ entry.render()? }}</content>
  </entry>
{%- endfor %}
</feed>
